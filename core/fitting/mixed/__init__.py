"""The posterior of any model with subjects: a mixed model, whose random effects are sampled with it."""
