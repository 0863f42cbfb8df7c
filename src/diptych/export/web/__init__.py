"""A model as a static site. `static/` has the page, and the module that draws."""
