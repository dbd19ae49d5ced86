"""The pattern drafting toolkit. Lengths are in mm, with y up."""
