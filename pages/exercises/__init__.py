"""Each lesson's exercises, in a file named as its page is. See docs/exercises.md."""
