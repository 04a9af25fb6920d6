name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  binaries:
    needs: ci
    strategy:
      matrix:
        include:
          - {os: ubuntu-24.04, platform: linux-amd64}
          - {os: ubuntu-24.04-arm, platform: linux-arm64}
          - {os: macos-26, platform: darwin-arm64}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: make release
      - name: Check that the tag is the crate's version
        run: test "$(target/release/kube-ownership --version)" = "kube-ownership ${GITHUB_REF_NAME#v}"
      - run: tar -czf "kube-ownership-${{ matrix.platform }}.tar.gz" LICENSE -C target/release kube-ownership
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: "*.tar.gz"

  images:
    needs: binaries
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
          - {os: ubuntu-24.04, arch: amd64}
          - {os: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - name: Build and push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-${{ matrix.arch }}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker build --tag "$image" .
          docker push "$image"

  publish:
    needs: images
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: dist
          pattern: "*64"
          merge-multiple: true
      - name: Join the images, and push a chart that points at them
        run: |
          version="${GITHUB_REF_NAME#v}"
          export image="ghcr.io/${GITHUB_REPOSITORY,,}"
          export runbook="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs/alerting.md"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx imagetools create --tag "$image:$version" "$image:$version-amd64" "$image:$version-arm64"
          yq -i '.image.repository = strenv(image) | .prometheusRule.runbookUrl = strenv(runbook)' charts/kube-ownership/values.yaml
          helm package charts/kube-ownership --version "$version" --app-version "$version" --destination dist
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm push "dist/kube-ownership-$version.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
      - name: Make the release
        run: |
          cp crds/kube-ownership.yaml dist/crds.yaml
          .ci/krew-manifest dist "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" > dist/ownership.yaml
          (cd dist && sha256sum ./* > ../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/* SHA256SUMS
