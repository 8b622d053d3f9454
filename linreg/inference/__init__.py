"""Standard errors, tests and diagnostics of a least-squares solution.

All of it works in whitened coordinates. With √W [1, X] = QR, a row is whitened by R⁻¹, the
*effects* are Q'√W y as in R, and a linear combination of the coefficients is a row that
multiplies the effects.

Covariances
    ``sandwich`` chooses among ``hc``, ``newey_west``, ``cluster`` and ``cr2``. Each returns a
    ``covariance.Covariance``, with help from ``satterthwaite`` and ``dfbeta``. Clustered ones
    start from ``cluster_sums``, and ``lone_clusters`` finds effects that rest on one cluster.
One combination at a time
    ``combinations`` gives its estimate, standard error and degrees of freedom, and
    ``prediction`` its interval at a new row. ``slopes`` and ``means`` make combinations, from a
    ``grid`` of values, an ``excerpt`` of the terms and ``averages``. ``multiplicity`` adjusts a
    family of them, with the ``studentised_range``.
Several at once
    ``wald`` tests some effects. They come from a hypothesis (``names``, ``hypotheses``,
    ``restrictions``), from a term (``terms``, ``submodels``, ``type3``) or from a smaller model
    (``nesting``).
Beside a long factor
    ``long_factor_clusters`` and ``long_factor_terms`` add what its levels need. ``all_but`` tests
    them at once.
Beside absorbed effects
    ``absorbed`` counts them in the covariances and leverages, with help from ``nested``.
Diagnostics
    ``influence``, ``assumptions``, ``durbin_watson`` and ``goodness``.
Shared
    ``leverage``, ``high_leverage``, ``distributions`` and ``norms``.
"""
