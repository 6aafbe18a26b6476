"""First run, downloads and the doctor."""
