FROM base-builder
COPY build.sh $SRC/
WORKDIR $SRC/tiny
