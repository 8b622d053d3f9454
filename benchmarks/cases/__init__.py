"""The benchmarks, one module an area. Importing a module registers its rows."""

from benchmarks.cases import arrays, formulas, large, methods, penalised, scaling, small

__all__ = ["arrays", "formulas", "large", "methods", "penalised", "scaling", "small"]
