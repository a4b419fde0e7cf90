# Who may log in and use sudo. Each list of keys is complete: a key taken off it stops working.
# To remove an account, give it `ensure: absent`; deleting its entry only stops managing it.
ops:
  keys: [] # each a line of a .pub file
