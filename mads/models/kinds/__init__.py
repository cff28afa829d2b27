"""What a model can have beside tables: variables, states, densities, links, groups and tasks."""
