{% macro cell(text, width, centred, keep, bold=False, indented=False, rule=False, span=1) %}
<w:tc><w:tcPr><w:tcW w:w="{{ width }}" w:type="dxa"/>
{% if span > 1 %}<w:gridSpan w:val="{{ span }}"/>{% endif %}
{% if rule %}<w:tcBorders><w:bottom w:val="single" w:sz="4" w:color="55606E"/></w:tcBorders><w:vAlign w:val="bottom"/>{% endif %}
</w:tcPr>
<w:p><w:pPr><w:pStyle w:val="TableText"/>
{% if keep %}<w:keepNext/>{% endif %}
{% if indented %}<w:ind w:left="170"/>{% endif %}
{% if centred %}<w:jc w:val="center"/>{% endif %}
</w:pPr>
<w:r>{% if bold %}<w:rPr><w:b/></w:rPr>{% endif %}
{% for line in (text | typeset | glued).split("\n") %}{% if not loop.first %}<w:br/>{% endif %}<w:t xml:space="preserve">{{ line }}</w:t>{% endfor %}
</w:r></w:p></w:tc>
{% endmacro %}
{% set widths = (table.widths() * 20).astype("int").tolist() %}
{% set numeric = table.numeric %}
<w:tbl {{ namespace | safe }}>
<w:tblPr>
<w:tblW w:w="{{ widths | sum }}" w:type="dxa"/>
<w:tblBorders><w:top w:val="single" w:sz="8" w:color="1C2430"/><w:bottom w:val="single" w:sz="8" w:color="1C2430"/></w:tblBorders>
<w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
{% if table.spanners %}
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for title, span in table.spans %}
{% set start = table.spans[:loop.index0] | sum(attribute=1) %}
{{ cell(title, widths[start:start + span] | sum, True, True, bold=True, rule=title, span=span) }}
{% endfor %}
</w:tr>
{% endif %}
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for title in table.columns %}{{ cell(title, widths[loop.index0], numeric[loop.index0], True, bold=True, rule=True) }}{% endfor %}
</w:tr>
{% for row in table.rows %}
{# A short table stays on one page; a long one keeps a heading with its rows, and its last rows with its notes. #}
{% set keep = noted if loop.last else table.rows | length <= 45 or row.heading or loop.index < 3 or loop.revindex < 3 %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>
{% for text in row.cells %}{{ cell(text, widths[loop.index0], numeric[loop.index0], keep, indented=row.indented and loop.first) }}{% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
