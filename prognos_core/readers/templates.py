"""Small made-up files that show the expected layout. They load together."""

TEMPLATES = {
    "expression.csv": ("gene,P01,P02,P03,P04\nESR1,11.2,6.4,10.8,7.1\nERBB2,9.5,13.6,9.1,8.8\nMKI67,7.3,10.2,6.9,NA\n"),
    "clinical.csv": (
        "sample,months,event,age,stage,er\n"
        "P01,84.5,0,61,I,positive\n"
        "P02,18,1,47,III,negative\n"
        "P03,60,1,NA,II,positive\n"
        "P04,41.5,0,55,II,negative\n"
    ),
    "signature.csv": "gene,class,weight\nESR1,good,1.0\nERBB2,poor,0.6\nMKI67,poor,1.4\n",
    "network.csv": "regulator,target\nESR1,ERBB2\nESR1,MKI67\n",
    "probe_map.csv": "probe,gene\n205225_at,ESR1\n216836_s_at,ERBB2\n212022_s_at,MKI67\n",
}
