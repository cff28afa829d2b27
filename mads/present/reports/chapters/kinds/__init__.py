"""The chapters that only one kind of model has."""
