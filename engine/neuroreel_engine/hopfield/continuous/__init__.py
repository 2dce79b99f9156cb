"""The `continuous` rule, for gray and color pictures: s ← Xᵀ softmax(β · similarity(X, s)).

Read in this order: `pictures`, `similarities`, `memory`, `recall`.
"""
