"""Tools for maintainers. Run each as a module: python -m scripts.<name>"""
