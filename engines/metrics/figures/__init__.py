"""One module per scene: a result in, its pictures, sentence and formulas out."""
