"""What a case, an attempt, a finding and a result are."""
