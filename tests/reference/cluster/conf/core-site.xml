<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://master:8020</value></property>
  <property><name>net.topology.node.switch.mapping.impl</name><value>org.apache.hadoop.net.TableMapping</value></property>
  <property><name>net.topology.table.file.name</name><value>/run/hadoop/conf/racks.txt</value></property>
</configuration>
