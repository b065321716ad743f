<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>/run/hadoop/conf,/run/hadoop/lib/*</value></property>
  <property><name>yarn.app.mapreduce.am.resource.mb</name><value>1024</value></property>
  <property><name>yarn.app.mapreduce.am.command-opts</name><value>-Xmx200m</value></property>
  <!-- One task on a node, with a small heap, so that a small machine holds the cluster. -->
  <property><name>mapreduce.map.memory.mb</name><value>1280</value></property>
  <property><name>mapreduce.reduce.memory.mb</name><value>1280</value></property>
  <property><name>mapreduce.map.java.opts</name><value>-Xmx200m</value></property>
  <property><name>mapreduce.reduce.java.opts</name><value>-Xmx200m</value></property>
  <property><name>mapreduce.map.speculative</name><value>false</value></property>
  <property><name>mapreduce.reduce.speculative</name><value>false</value></property>
  <!-- The options that make a JVM start quickly. -->
  <property><name>yarn.app.mapreduce.am.admin-command-opts</name><value>@/run/hadoop/jvm.options</value></property>
  <property><name>mapreduce.admin.map.child.java.opts</name><value>@/run/hadoop/jvm.options</value></property>
  <property><name>mapreduce.admin.reduce.child.java.opts</name><value>@/run/hadoop/jvm.options</value></property>
  <!-- Only the client waits for this, and no history shows it. -->
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>500</value></property>
</configuration>
