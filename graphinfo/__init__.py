"""Connected information of discrete variables on interaction graphs."""
