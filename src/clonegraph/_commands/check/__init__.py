"""The gate: does this code exist already, and may it be added?"""
