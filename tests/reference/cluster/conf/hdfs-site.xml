<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>dfs.blocksize</name><value>8m</value></property>
</configuration>
