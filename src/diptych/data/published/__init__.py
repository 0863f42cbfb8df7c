"""The readers of the published data sets, each in the layout that its authors chose."""
