"""What users can do, a folder for each thing (CONTRIBUTING.md, "Add a feature")."""
