"""`manyways report`: one page that shows whether a run is collapsing."""
