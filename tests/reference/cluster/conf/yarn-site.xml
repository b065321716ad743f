<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>yarn.resourcemanager.hostname</name><value>master</value></property>
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
  <!-- A node holds two containers of 1,024 MiB, and as on most real nodes some memory is left over. -->
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>2304</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>256</value></property>
  <property><name>yarn.scheduler.maximum-allocation-mb</name><value>2304</value></property>
  <!-- These only measure, and would take the few cores from the tasks. -->
  <property><name>yarn.nodemanager.container-monitor.enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.resource-monitor.interval-ms</name><value>0</value></property>
</configuration>
