"""The cells of a workbook as text, one module for each family of formats."""
