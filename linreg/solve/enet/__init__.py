"""Ridge, the lasso and the elastic net. Start at ``regression``.

================= ====================================================================
``cv``, ``folds`` Errors on held-out rows. ``leave_one_out`` is ridge's closed form
``regression``    Chooses the operator, reads the rows, and works down the ``plan``
``plan``          Chooses the algorithms, and the precision of each
``iterates``      A ``Step`` of the plan, and what an algorithm takes and gives
``scaling``       What the fitters' options do to each column
``standardise``   Moments or rows as a ``problem``: unit-length columns and weights
``operators``     Products with those columns, in floats; ``precise`` has more digits
``sparse``        The same for sparse columns, which ``standardise_sparse`` scales
``grid``          The default penalties
``screening``     Runs an algorithm along the penalties, on the columns that matter
``lars``          The lasso's path
``active_set``    Any elastic net, in any precision, on one of the ``factors``
``newton_cg``     The same by products alone, where a factor would dwarf sparse data
``elimination``   Its preconditioner for one long factor, which is exact
``ridge``         A grid of ridge penalties from one spectrum
``duality_gap``   The certificate. ``accuracy`` bounds a single fit's coefficients
``results``       Keeps what is certified, and says which penalties are still open
``unpenalised``   A penalty of zero
``solution``      The results, in the data's units
================= ====================================================================
"""
