"""What a statistician takes away: the prior as code, and draws as files."""
