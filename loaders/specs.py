"""What a study file can say about a source or a cohort."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from graphdb.settings import InputFile, OneOrMore, Settings
from graphdb.store import Section

Kind = Literal["identifiers", "cerna", "targets", "ppi", "labels", "genesets"]
Units = Literal["counts", "linear", "log2", "log10", "log2_counts", "log_ratio", "as_is"]
_ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "proteins": ("ppi",),
    "text_mining": ("ppi",),
    "min_score": ("ppi", "labels"),
    "disease": ("cerna", "labels"),
}


class SourceSpec(Settings):
    section: ClassVar[Section] = "source"

    kind: Kind
    """What the file holds."""
    file: InputFile
    """The table, or a GMT file of gene sets."""
    columns: dict[str, str] = Field(default_factory=dict)
    """`role = "header"`, where a header is not recognised; `role = ""` ignores a column."""
    proteins: InputFile | None = None
    """STRING's `protein.info` file, when the links are between protein ids."""
    min_score: float | None = Field(default=None, ge=0)
    """The lowest score kept: 0 to 1 for interactions (0.4 if absent), or a label's own score."""
    text_mining: bool = True
    """`false` recomputes STRING's score without its text-mining channel."""
    disease: str | None = None
    """The disease of every row, for a file that names none."""

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        for key, kinds in _ONLY_FOR.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise ValueError(f'"{key}" applies only to kind {" or ".join(kinds)}. Remove it.')
        if self.kind == "ppi" and (self.min_score or 0) > 1:
            raise ValueError("min_score runs from 0 to 1: STRING's 400 is 0.4.")
        return self


class Groups(Settings):
    tumour: OneOrMore[str] = Field(default_factory=list)
    normal: OneOrMore[str] = Field(default_factory=list)
    other: OneOrMore[str] = Field(default_factory=list)


class Endpoint(Settings):
    time: str
    event: str


class CohortSpec(Settings):
    section: ClassVar[Section] = "cohort"
    kind: ClassVar[str] = "cohort"

    expression: OneOrMore[InputFile] = Field(min_length=1)
    """One matrix or several, such as RNA and miRNA."""
    samples: OneOrMore[InputFile] = Field(default_factory=list)
    """Tables with a row for each sample or patient. Not needed with TCGA barcodes."""
    probes: InputFile | None = None
    """For arrays: a table from probe to gene symbol."""
    units: OneOrMore[Units] = Field(default_factory=list)
    """One for all matrices, or one each. Read from the values if absent."""
    samples_in: Literal["rows", "columns"] | None = None
    """Which way the matrices lie. Recognised if absent."""
    exclude: OneOrMore[str] = Field(default_factory=list)
    """Samples or patients to leave out."""
    time_unit: Literal["days", "months", "years"] | None = None
    """Of survival times whose header does not say."""
    columns: dict[str, str] = Field(default_factory=dict)
    """`role = "header"`, where a header is not recognised; `role = ""` ignores a column."""
    groups: Groups | None = None
    """The values that mean `tumour`, `normal` and `other`, where they are not recognised."""
    events: OneOrMore[str] = Field(default_factory=list)
    """The values that mean that the event happened, where they are not recognised (as with 1/2)."""
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    """Further survival endpoints, each with the headers of its `time` and `event`."""

    @model_validator(mode="after")
    def _units_fit_the_matrices(self) -> Self:
        if len(self.units) not in (0, 1, len(self.expression)):
            raise ValueError("give one value of units for all matrices, or one for each.")
        return self


class FeatureSpec(Settings):
    """The table of node features that an analysis names."""

    section: ClassVar[Section] = "source"
    kind: ClassVar[str] = "features"

    file: InputFile


Spec = SourceSpec | CohortSpec | FeatureSpec
