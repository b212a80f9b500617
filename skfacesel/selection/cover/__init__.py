"""The numeric core of (alpha, beta)-k selection: a multicover of pairs of rows by columns.

A column *serves* a pair of rows of different classes if the rows differ on it, and a pair of one
class if they agree. `_stages.Stages` is the entry. Each stage asks again and again for a `Target`
that beats the best set so far, until a bound or an exact solver shows that there is none.

From the bottom up: `_table`, `_pairs` and `_patterns` count; `_problem` judges a set on all pairs;
`_greedy` builds sets; `_bounds` relaxes a target; `_core` cuts out a small dense problem for
`_search` and `_exact`; and `_climb` takes one stage through these solvers.
"""
