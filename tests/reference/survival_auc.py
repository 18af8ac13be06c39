"""Time-dependent AUCs of survival.R's risk score, from scikit-survival. Run in this folder."""

import pandas as pd
import sksurv
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

patients, predictions = (
    pd.read_csv(f"survival/{name}.tsv", sep="\t") for name in ("patients", "predictions")
)
outcome = Surv.from_arrays(patients["event"] == 1, patients["time"])
days = [365.25, 1095.75, 1826.25]
aucs, _ = cumulative_dynamic_auc(outcome, outcome, predictions["risk"], days)
table = pd.DataFrame(
    {"days": days, "auc": aucs, "made_by": f"scikit-survival {sksurv.__version__}"}
)
table.to_csv("survival/auc.tsv", sep="\t", index=False)
