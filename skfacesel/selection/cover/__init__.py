"""The numeric core of (alpha, beta)-k selection: a multicover of pairs of rows by columns.

A column *serves* a pair of rows of different classes if the rows differ on it, and a pair of one
class if they agree. `_stages.solve` is the entry. Each stage asks again and again for a `Target`
that beats the best set so far, until a bound or an exact solver shows that there is none.
"""
