<clickhouse>
    <profiles>
        <default>
            <max_memory_usage>2147483648</max_memory_usage>
            <async_insert>0</async_insert>
        </default>
        <reader>
            <profile>default</profile>
            <readonly>2</readonly>
            <allow_ddl>0</allow_ddl>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <constraints>
                <!-- Zero would mean no limit. -->
                <max_memory_usage><min>1</min><max>2147483648</max></max_memory_usage>

                <!-- These name files, which no grant protects in the library build. -->
                <format_schema><const/></format_schema>
                <format_schema_source><const/></format_schema_source>
                <format_template_resultset><const/></format_template_resultset>
                <format_template_row><const/></format_template_row>
                <input_format_record_errors_file_path><const/></input_format_record_errors_file_path>
                <output_format_schema><const/></output_format_schema>
            </constraints>
        </reader>
    </profiles>

    <users>
        <!-- The engine's own session. It cannot have a password, so it may do nothing but listen. -->
        <default>
            <password></password>
            <networks><ip>127.0.0.1</ip><ip>::1</ip></networks>
            <profile>default</profile>
            <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
        </default>
        <writer>
            <password>WRITER_PASSWORD</password>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>default</profile>
            <grants><query>GRANT ALL ON *.*</query></grants>
        </writer>
        <reader>
            <password>READER_PASSWORD</password>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>reader</profile>
            <grants><query>GRANT SELECT ON *.*</query></grants>
        </reader>
    </users>
</clickhouse>
