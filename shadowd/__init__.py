"""The shadowd daemon. This package is private: programs use `shadowd_client` or the proto."""
