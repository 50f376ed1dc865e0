#!/bin/sh
# slow_workbook.sh FILE COUNT: writes a workbook whose one column is named by the text after COUNT others.
set -eu
mkdir -p .parts/_rels .parts/xl/_rels
cd .parts
echo '<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>' > _rels/.rels
echo '<workbook xmlns:r="r"><sheets><sheet name="S" r:id="s"/></sheets></workbook>' > xl/workbook.xml
echo '<Relationships><Relationship Id="s" Type="x/worksheet" Target="s.xml"/>
<Relationship Id="t" Type="x/sharedStrings" Target="t.xml"/></Relationships>' > xl/_rels/workbook.xml.rels
echo "<worksheet><sheetData><row><c t='s'><v>$2</v></c></row><row><c><v>1</v></c></row></sheetData></worksheet>" > xl/s.xml
{ echo '<sst>'; yes '<si/>' | head -n "$2"; echo '<si><t>Farthest</t></si></sst>'; } > xl/t.xml
cmake -E tar cf "../$1" --format=zip _rels xl
cd ..
rm -r .parts
