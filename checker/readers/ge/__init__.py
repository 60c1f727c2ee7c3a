"""GraphEngine models, dumps and single-operator lists."""
