<clickhouse>
    <profiles>
        <grafana>
            <!-- Not 1, which would refuse the time limit that Grafana sets on each query. -->
            <readonly>2</readonly>
            <allow_ddl>0</allow_ddl>
            <max_memory_usage>2147483648</max_memory_usage>
            <constraints>
                <max_memory_usage><min>1</min><max>2147483648</max></max_memory_usage>
            </constraints>
        </grafana>
    </profiles>
    <users>
        <grafana>
            <password from_env="READER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>grafana</profile>
            <!-- A view runs with its reader's rights, so the tables behind it must be granted too. -->
            <grants><query>GRANT SELECT ON scoreline.*</query></grants>
        </grafana>
    </users>
</clickhouse>
