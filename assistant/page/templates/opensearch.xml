<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>assistant</ShortName>
  <Description>Answers from your own model, checked against their sources</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" method="get" template="{{ origin }}/?q={searchTerms}"/>
</OpenSearchDescription>
