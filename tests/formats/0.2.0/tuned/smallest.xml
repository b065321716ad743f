<?xml version="1.0" encoding="UTF-8"?>
<!--
  Written by `howdah tune`.
  The best settings cut the mean job time by 11.1%, from 7.94 s to 7.06 s.
  On 2 fresh seeds the gain is 11.1%, with a 95% interval of 8.1% to 14.1%. The search tried 3 of 3 points, and used 8 of 8 runs.
-->
<configuration>
  <property>
    <name>mapred.reduce.tasks</name>
    <value>3</value>
  </property>
  <property>
    <name>mapreduce.job.reduces</name>
    <value>3</value>
  </property>
</configuration>
