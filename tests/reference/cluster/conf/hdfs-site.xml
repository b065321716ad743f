<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>dfs.blocksize</name><value>8m</value></property>
  <!-- By default a DataNode takes no block unless 1 GiB is free, which is more than the cluster has. -->
  <property><name>dfs.datanode.round-robin-volume-choosing-policy.additional-available-space</name><value>0</value></property>
</configuration>
