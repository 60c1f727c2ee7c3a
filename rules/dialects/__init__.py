"""How each dialect spells the operators, and the operators that only it has."""
