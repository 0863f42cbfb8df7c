"""The networks: frozen pretrained parts, and the generators, encoders and critics of each recipe.

Shapes: B pictures or texts, T tokens, S numbers in a style, C numbers in a content.
Pictures are (B, 3, H, W) in [-1, 1].
"""
