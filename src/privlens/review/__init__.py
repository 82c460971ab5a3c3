"""`privlens review`: the page on which a person checks and corrects the plan."""
