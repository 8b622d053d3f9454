"""Bring a saved fit of an earlier format version to the current one, with the same numbers."""

from linreg.fit.record import Record

_OLD_METHODS = ("classical", "HC0", "HC1", "HC2", "HC3")
_OLD_CLUSTERS = (
    "This fit was saved by a version of linreg that tested clustered errors on the residual "
    "degrees of freedom, which makes p-values too small and intervals too narrow. It shows the "
    "numbers that it was saved with. Fit the data again."
)


def upgraded(document: Record) -> Record:
    """Version 3 gathers the covariance. Versions 2 and 4 only added optional entries."""
    if document.count("version") >= 3 or document.text("kind") != "ols":
        return document
    state, notes = document.record("state"), list(document.texts("notes"))
    method, n_clusters = state.text("cov", _OLD_METHODS), state.count("n_clusters")
    covariance = {
        "meat": state.entries.get("meat"),
        "leverage_one": state.entries.get("blind"),
        "dfbetas": state.entries.get("swings"),
        "method": method.replace("HC", "CR") if n_clusters else method,
        "n_clusters": [n_clusters] if n_clusters else [],
        "df": None,
    }
    return Record(
        document.entries
        | {
            "state": state.entries | {"covariance": covariance},
            "notes": [*notes, _OLD_CLUSTERS] if n_clusters else notes,
        }
    )
