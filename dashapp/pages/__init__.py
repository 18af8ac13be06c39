"""One module a page, in the order of the navigation."""

from dashapp.pages import (
    analyses,
    axes,
    cypher,
    gene,
    inputs,
    network,
    overview,
    pathways,
    results,
    survival,
)

PAGES = tuple(
    page.PAGE
    for page in (
        overview,
        inputs,
        analyses,
        results,
        network,
        axes,
        gene,
        pathways,
        survival,
        cypher,
    )
)
