"""The networks that recipes share: the frozen backbone, the text encoders and their base class.

Shapes: B pictures or texts, T tokens, S numbers in a style, C numbers in a content.
Pictures are (B, 3, H, W) in [-1, 1].
"""
