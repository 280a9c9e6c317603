"""Any Plotly figure of Prognos as a PDF, SVG or PNG file, laid out here and drawn by Matplotlib."""
