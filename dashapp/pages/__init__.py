"""One module a page, in the order of the navigation."""

from dashapp.pages import network, results

PAGES = (results.PAGE, network.PAGE)
