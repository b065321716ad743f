<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.5</value></property>
  <!-- Containers are granted on the nodes' heartbeats, as by default before release 3.5. -->
  <property><name>yarn.scheduler.capacity.schedule-asynchronously.enable</name><value>false</value></property>
</configuration>
