"""Which accident would turn a check green?"""
