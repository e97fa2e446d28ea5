"""Each student's own captures with verified causes, the teacher's key, and grading."""
