"""Which treatment fits this patient's priorities?"""
