"""The paper's study: `plan` says what to train, `running` does it, and `page` reports it."""
